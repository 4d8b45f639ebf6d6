! The time loop of transport/model.py. It prints the tracer's mass in each column.
program driver
  use, intrinsic :: iso_fortran_env, only: real64
  use transport_stencils, only: advect => advect_limited_true, integrate, mix
  implicit none

  integer, parameter :: ni = 12, nj = 10, nk = 5, steps = 20
  ! The domain starts at index 0, so the lower bounds are the origins.
  real(real64), dimension(-3:ni + 2, -3:nj + 2, 0:nk - 1) :: q, courant_x, courant_y
  real(real64) :: next(ni, nj, nk), thickness(nk), burden(ni, nj)
  integer :: k, step

  do k = 0, nk - 1
    thickness(k + 1) = 1 + k / 4.0_real64
    courant_x(:, :, k) = (1 + k) / (2.0_real64 * nk)
  end do
  courant_y = -0.25_real64
  q = 0
  q(0:ni / 2 - 1, 0:nj / 2 - 1, nk - 1) = 1

  do step = 1, steps
    q(-3:-1, :, :) = q(ni - 3:ni - 1, :, :)
    q(ni:, :, :) = q(0:2, :, :)
    q(:, -3:-1, :) = q(:, nj - 3:nj - 1, :)
    q(:, nj:, :) = q(:, 0:2, :)
    call advect(q, courant_x, courant_y, next, ni, nj, nk, q_origin=lbound(q), &
                courant_x_origin=lbound(q), courant_y_origin=lbound(q))
    call mix(next, thickness, 0.125_real64, ni, nj, nk)
    q(0:ni - 1, 0:nj - 1, :) = next
  end do

  call integrate(q, thickness, burden, ni, nj, nk, q_origin=lbound(q))
  print "(es26.17e3)", burden
end program
