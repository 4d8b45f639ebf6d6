! Calls icon4py's Laplacian of the vertical wind on a ring of cells, and prints the result.
program nabla2
  use, intrinsic :: iso_fortran_env, only: real64
  use icon_prebuilt_icon4py_model_atmosphere_diffusion_stencil_e96414, only: &
    calculate_nabla2_for_w
  implicit none
  integer, parameter :: nproma = 8, cells = 6, levels = 2
  integer :: c2e2co(nproma, 4), cell, level
  real(real64) :: w(nproma, levels), geofac_n2s(nproma, 4), laplacian(nproma, levels)

  do cell = 1, cells
    c2e2co(cell, :) = modulo(cell - 1 + [0, 1, -1, 3], cells) + 1
    geofac_n2s(cell, :) = [-3, 1, 1, 1]
    w(cell, :) = [(cell**2 * level, level=1, levels)]
  end do
  call calculate_nabla2_for_w(w, geofac_n2s, laplacian, 0, cells, 0, levels, c2e2co(:cells, :))
  print *, laplacian(:cells, :)
end program
