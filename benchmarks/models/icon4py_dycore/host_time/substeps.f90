! Times substeps with swapped time levels, as ICON calls them.
module no_halos
  use icon_prebuilt_aot_steps, only: gt_aot_call
  implicit none
contains
  subroutine exchange(request)
    type(gt_aot_call), intent(inout) :: request
  end subroutine
end module

program substeps
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use icon_prebuilt_aot_steps, only: dycore
  use no_halos
  implicit none

  interface
    subroutine idle_kernels() bind(c)
    end subroutine
  end interface

  type :: field
    real(real64), pointer :: values(:, :)
  end type

  character(*), parameter :: names(5) = ["vn     ", "w      ", "rho    ", "exner  ", "theta_v"]
  integer, parameter :: calls = 1000
  type(dycore) :: core
  type(field) :: state(5, 0:1)
  integer(int64) :: start, finish, rate, least
  integer :: turn, number, now, new

  call core%load("dycore.state")
  call core%on("exchange", exchange)
  do number = 1, size(names)
    call core%get("current_" // names(number), state(number, 0)%values)
    call core%get("next_" // names(number), state(number, 1)%values)
  end do
  call idle_kernels()

  least = huge(least)
  do turn = 1, 50
    call system_clock(start, rate)
    do number = 0, calls - 1
      now = mod(number, 2)
      new = 1 - now
      call core%run( &
        current_vn=state(1, now)%values, next_vn=state(1, new)%values, &
        current_w=state(2, now)%values, next_w=state(2, new)%values, &
        current_rho=state(3, now)%values, next_rho=state(3, new)%values, &
        current_exner=state(4, now)%values, next_exner=state(4, new)%values, &
        current_theta_v=state(5, now)%values, next_theta_v=state(5, new)%values, &
        second_order_divdamp_factor=0.0_real64, dtime=60.0_real64, ndyn_substeps_var=5, &
        at_initial_timestep=.false., lprep_adv=.true., &
        at_first_substep=mod(number, 5) == 0, at_last_substep=mod(number, 5) == 4)
    end do
    call system_clock(finish)
    least = min(least, finish - start)
  end do
  print "(a, f6.1, a)", "a substep takes the host", 1e6 * least / rate / calls, " µs"
end program
