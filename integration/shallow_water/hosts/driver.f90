! The model's time loop in Fortran:  driver_fortran SIZE LAYERS STEPS FILE
! Each rank holds a band of rows. With several, each writes FILE with its number appended.
program driver
  use, intrinsic :: iso_fortran_env, only: real64
  use ranks, only: start_ranks, stop_ranks, exchange_rows
  use shallow_water_dynamics, only: advance, diffuse, start_jets, wrap_columns
  use shallow_water_moisture, only: condense, lift, start_vapour, transport
  implicit none

  real(real64), allocatable, dimension(:, :, :) :: state, first, second, vapour, cloud, moved
  real(real64), allocatable :: rain(:, :)
  real(real64) :: dx, dt
  integer :: cells, layers, rank, rank_count, first_row, rows, step, file
  character(4096) :: path

  if (command_argument_count() /= 4) error stop "expected SIZE LAYERS STEPS FILE"
  cells = integer_argument(1)
  layers = integer_argument(2)
  dx = 2*3.141592653589793_real64/cells
  dt = 0.4_real64*dx

  call start_ranks(rank, rank_count)
  first_row = cells*rank/rank_count
  rows = cells*(rank + 1)/rank_count - first_row
  allocate (state(-1:cells + 2, -1:rows + 2, 3), source=0.0_real64)
  allocate (vapour(-1:cells + 2, -1:rows + 2, layers), source=0.0_real64)
  allocate (rain(-1:cells + 2, -1:rows + 2), source=0.0_real64)
  first = state
  second = state
  cloud = vapour
  moved = vapour

  call start_jets(state, dx, first_row)
  call start_vapour(state, vapour)
  call fill_halo(state)
  call fill_halo(vapour)

  do step = 1, integer_argument(3)
    call advance(state, state, first, dt/3, dx)
    call fill_halo(first)
    call advance(state, first, second, dt/2, dx)
    call fill_halo(second)
    call advance(state, second, first, dt, dx)
    call fill_halo(first)
    call diffuse(first, state)
    call fill_halo(state)

    call transport(state, vapour, moved, dt, dx)
    call lift(state, moved, vapour, rain, dt, dx)
    call transport(state, cloud, moved, dt, dx)
    call lift(state, moved, cloud, rain, dt, dx, fall_speed=0.5_real64)
    call condense(state(:, :, 1), vapour, cloud)
    call fill_halo(vapour)
    call fill_halo(cloud)
  end do

  call get_command_argument(4, path)
  if (rank_count > 1) write (path(len_trim(path) + 1:), "(a, i0)") ".", rank
  open (newunit=file, file=path, access="stream", status="replace")
  write (file) state, vapour, cloud, rain
  close (file)
  call stop_ranks()

contains

  subroutine fill_halo(field)
    real(real64), intent(inout) :: field(:, :, :)

    call wrap_columns(field)
    call exchange_rows(field)
  end subroutine

  integer function integer_argument(position)
    integer, intent(in) :: position
    character(32) :: text

    call get_command_argument(position, text)
    read (text, *) integer_argument
  end function

end program
