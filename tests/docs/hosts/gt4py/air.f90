program air
  use, intrinsic :: iso_fortran_env
  use mymodel_air, only: smooth
  implicit none
  integer, parameter :: ni = 1, nj = 1, nk = 1
@gt4py-cartesian.md:fortran:0@
  data q /10*0, 10, 14*0/
  print *, out
end program
