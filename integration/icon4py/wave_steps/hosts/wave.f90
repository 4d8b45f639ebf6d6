! icon4py's dynamical core and diffusion with no Python: the loop of time_loop.py.
! It runs in the folder that holds the two state files, and writes fortran.bin there.
module halos
  use icon_prebuilt_aot_steps, only: gt_aot_call
  implicit none

contains

  subroutine on_one_rank(exchange)
    type(gt_aot_call), intent(inout) :: exchange

    if (exchange%count() == 0) call exchange%fail("there is nothing to exchange")
  end subroutine

end module

program wave
  use, intrinsic :: iso_fortran_env, only: real64
  use icon_prebuilt_aot_steps, only: diffusion, dycore
  use halos, only: on_one_rank
  implicit none

  type :: field
    real(real64), allocatable :: values(:, :)
  end type

  type(dycore) :: core
  type(diffusion) :: smoother
  type(field), target :: vn(2), w(2), rho(2), exner(2), theta_v(2), ddt_vn(2), ddt_w(2)
  integer :: now, vn_predictor, w_predictor, step, substep, substeps, unit
  real(real64) :: dtime, damping, cfl

  call core%load("dycore.state")
  call smoother%load("diffusion.state")
  call core%on("exchange", on_one_rank)
  call smoother%on("exchange", on_one_rank)
  call smoother%on("ExchangeRuntime", on_one_rank)
  call smoother%on("HaloExchangeWaitRuntime", on_one_rank)

  call start(vn, "current_vn", "next_vn")
  call start(w, "current_w", "next_w")
  call start(rho, "current_rho", "next_rho")
  call start(exner, "current_exner", "next_exner")
  call start(theta_v, "current_theta_v", "next_theta_v")
  call start(ddt_vn, "normal_wind_advective_tendency_predictor", &
    "normal_wind_advective_tendency_corrector")
  call start(ddt_w, "vertical_wind_advective_tendency_predictor", &
    "vertical_wind_advective_tendency_corrector")
  now = 1
  vn_predictor = 1
  w_predictor = 1

  do step = 1, 10
    dtime = merge(240, 180, step <= 6)
    substeps = merge(5, 3, step <= 6)
    damping = merge(0.032_real64 / step**2, 0.0_real64, step <= 6)
    if (step == 1) call diffuse(initial_run=.true.)
    do substep = 1, substeps
      if (step > 1 .or. substep > 1) w_predictor = 3 - w_predictor
      if (substep > 1) vn_predictor = 3 - vn_predictor
      call core%run( &
        current_vn=vn(now)%values, next_vn=vn(3 - now)%values, &
        current_w=w(now)%values, next_w=w(3 - now)%values, &
        current_rho=rho(now)%values, next_rho=rho(3 - now)%values, &
        current_exner=exner(now)%values, next_exner=exner(3 - now)%values, &
        current_theta_v=theta_v(now)%values, next_theta_v=theta_v(3 - now)%values, &
        normal_wind_advective_tendency_predictor=ddt_vn(vn_predictor)%values, &
        normal_wind_advective_tendency_corrector=ddt_vn(3 - vn_predictor)%values, &
        vertical_wind_advective_tendency_predictor=ddt_w(w_predictor)%values, &
        vertical_wind_advective_tendency_corrector=ddt_w(3 - w_predictor)%values, &
        second_order_divdamp_factor=damping, dtime=dtime / substeps, ndyn_substeps_var=substeps, &
        at_initial_timestep=step == 1, lprep_adv=.true., &
        at_first_substep=substep == 1, at_last_substep=substep == substeps)
      now = 3 - now
    end do
    call diffuse(initial_run=.false.)
  end do

  call core%get("max_vertical_cfl", cfl)
  open (newunit=unit, file="fortran.bin", access="stream", status="replace")
  write (unit) vn(now)%values, w(now)%values, rho(now)%values, exner(now)%values, &
    theta_v(now)%values, cfl
  close (unit)
  call core%free()
  call smoother%free()

contains

  ! The host owns both levels, and starts them from what Python had.
  subroutine start(levels, first, second)
    type(field), intent(out) :: levels(2)
    character(*), intent(in) :: first, second
    real(real64), pointer :: saved(:, :)

    call core%get(first, saved)
    levels(1)%values = saved
    call core%get(second, saved)
    levels(2)%values = saved
  end subroutine

  subroutine diffuse(initial_run)
    logical, intent(in) :: initial_run

    call smoother%run(vn=vn(now)%values, w=w(now)%values, exner=exner(now)%values, &
      theta_v=theta_v(now)%values, dtime=dtime, initial_run=initial_run)
  end subroutine

end program
