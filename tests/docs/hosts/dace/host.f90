program host
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env
@fortran.md:fortran:0:head@
  implicit none
  abstract interface
    subroutine caller(u, out, ni, nj) bind(c)
      import
      real(c_double) :: u(*), out(*)
      integer(c_int), value :: ni, nj
    end subroutine
  end interface
  procedure(caller), bind(c) :: from_c, from_cpp
  real(real64) :: u(4, 3) = 0, out(4, 3) = 0
  integer :: rc, queue = 0
  character(200) :: msg

  u(2, 2) = 10
@fortran.md:fortran:0@
  print *, out(2:3, 2)
  out = 0
  call from_c(u, out, 3, 4)
  print *, out(2:3, 2)
  out = 0
  call from_cpp(u, out, 3, 4)
  print *, out(2:3, 2)
  if (rc == 0) stop
@fortran.md:fortran:1@
contains
  integer(c_intptr_t) function acc_get_cuda_stream(queue)
    integer :: queue
    acc_get_cuda_stream = queue
  end function
end program
