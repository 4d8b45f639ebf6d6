! driver START STEPS END: reads what `Model.save` wrote, takes steps, and writes the tracer.
!
! As in ICON, tables count from 1 and every array is padded to a block length. Nothing is copied.
program driver
  use, intrinsic :: iso_fortran_env, only: real64
  use icosahedron_stencils, only: advect, mix
  implicit none
  integer :: cells, levels, edges, nproma, steps, step, file
  integer, allocatable :: e2c(:, :), c2e(:, :)
  real(real64), allocatable :: weights(:, :), rates(:), flow(:, :), q(:, :)
  real(real64) :: dt
  character(4096) :: argument

  call get_command_argument(1, argument)
  open (newunit=file, file=trim(argument), access="stream", action="read")
  read (file) cells, levels, edges, dt
  nproma = (edges / 64 + 1) * 64
  allocate (e2c(nproma, 2), c2e(nproma, 3), source=0)
  allocate (weights(nproma, 3), rates(levels - 1), flow(nproma, levels), q(nproma, levels))
  read (file) e2c(:edges, :), c2e(:cells, :), weights(:cells, :), rates
  read (file) flow(:edges, :), q(:cells, :)
  close (file)

  call get_command_argument(2, argument)
  read (argument, *) steps
  do step = 1, steps
    call advect(q, flow, weights, dt, cells, levels, c2e=c2e(:cells, :), e2c=e2c(:edges, :))
    call mix(q, rates, dt, cells, levels)
  end do

  call get_command_argument(3, argument)
  open (newunit=file, file=trim(argument), access="stream", status="replace")
  write (file) q(:cells, :)
  close (file)
end program
