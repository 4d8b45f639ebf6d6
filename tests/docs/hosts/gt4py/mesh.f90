program mesh
  use, intrinsic :: iso_fortran_env
@gt4py-next.md:fortran:0:head@
  implicit none
  integer, parameter :: nproma = 4, n_cells = 2
@gt4py-next.md:fortran:0@
  data c2e /1, 2, 99, 99, 2, 3, 99, 99, 3, 0, 99, 99/, flux /1, 2, 4, 8/, weights /12*1/
  print *, div(:n_cells)
end program
