! Tables count from 1 and are padded to a block length. A missing neighbour is 0.
program host
  use, intrinsic :: iso_fortran_env, only: real64
  use nextmodel_mesh, only: divergence
  implicit none
  integer, parameter :: nproma = 8, n_cells = 2
  integer :: c2e(nproma, 3), rc
  real(real64) :: flux(3), weights(nproma, 3), div(nproma)
  character(400) :: message

  c2e = huge(0)
  c2e(1, :) = [1, 2, 3]
  c2e(2, :) = [3, 1, 0]
  flux = [10, 20, 30]
  weights(1, :) = [1, 2, 3]
  weights(2, :) = [4, 5, 6]
  call divergence(flux, weights, div, 0, n_cells, c2e(:n_cells, :))
  print *, div(:n_cells)
  call divergence(flux, weights, div, 0, n_cells + 1, c2e(:n_cells, :), stat=rc, errmsg=message)
  print "(a)", trim(message)
end program
