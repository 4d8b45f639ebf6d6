! Prints the nanoseconds of one guarded call, in the best of several rounds.
program host
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use smallest_ops, only: corner
  implicit none
  integer, parameter :: calls = 500000
  real(real64) :: u(4, 4) = 1, out(4, 4) = 0, best = huge(1.0_real64)
  integer(int64) :: start, finish, rate
  integer :: round, i

  do round = 1, 15
    call system_clock(start, rate)
    do i = 1, calls
      call corner(u, out, 2.0_real64)
    end do
    call system_clock(finish)
    best = min(best, 1e9_real64*(finish - start)/rate/calls)
  end do
  if (nint(out(1, 1)) /= 2) error stop "wrong result"
  print *, best
end program
