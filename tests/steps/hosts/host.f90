module halos
  use, intrinsic :: iso_fortran_env, only: real64
  use stepped_aot_steps, only: gt_aot_call
  implicit none

  logical :: is_down = .false.

contains

  subroutine exchange(request)
    type(gt_aot_call), intent(inout) :: request
    real(real64), pointer :: values(:, :)
    integer :: at, width

    if (is_down) call request%fail("the link is down")
    do at = 1, request%count()
      if (request%is_array(at)) then
        call request%get(at, values)
        values(:, 1) = values(:, size(values, 2) - 1)
      else
        call request%get(at, width)
        if (width /= 2) error stop 2
      end if
    end do
  end subroutine

end module

program host
  use halos
  use stepped_aot_steps, only: advance
  implicit none

  type(advance) :: step
  real(real64) :: tracer(5, 6), copy(5, 6), peak
  real(real64), pointer :: now(:, :), edge(:)
  character(200) :: message
  integer :: number, stat

  tracer = reshape([(real(number, real64), number=0, 29)], shape(tracer))
  call step%load("advance.state")
  call step%set("rate", 0.25_real64)
  call step%on("exchange", exchange)
  do number = 1, 3
    call step%run(tracer=tracer, dt=0.5_real64, is_first=number == 1)
  end do
  call step%get("now_u", now)
  call step%read("now_u", copy)
  call step%get("self.edge", edge)
  if (any(copy /= now) .or. any(edge /= now(2, :))) error stop 3
  call step%get("now_u", edge, stat, message)
  if (stat == 0 .or. index(message, "`now_u` is no array of that type and rank") == 0) error stop 4
  call step%get("peak", peak)
  print "(es26.17e3)", now, tracer, peak

  is_down = .true.
  call step%run(dt=1.0_real64, stat=stat, errmsg=message)
  if (stat /= 0) print "(a)", trim(message)
  call step%free()
end program
