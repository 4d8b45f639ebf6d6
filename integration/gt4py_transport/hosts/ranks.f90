! Model.step as one call on each rank, with the halo exchanged through MPI. It prints the tracer.
module halos
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi
  use transport_aot_steps, only: gt_aot_call
  implicit none

  integer, parameter :: halo = 3
  integer :: rank, ranks

contains

  subroutine exchange(request)
    type(gt_aot_call), intent(inout) :: request
    real(real64), pointer :: q(:, :, :)
    integer :: last

    call request%get(1, q)
    last = size(q, 2)
    call shift(q(:, halo + 1:2 * halo, :), q(:, last - halo + 1:, :), -1)
    call shift(q(:, last - 2 * halo + 1:last - halo, :), q(:, :halo, :), 1)

  contains

    subroutine shift(sent, received, direction)
      real(real64), intent(in), contiguous :: sent(:, :, :)
      real(real64), intent(out), contiguous :: received(:, :, :)
      integer, intent(in) :: direction
      integer :: error

      call mpi_sendrecv(sent, size(sent), mpi_double_precision, modulo(rank + direction, ranks), &
        0, received, size(received), mpi_double_precision, modulo(rank - direction, ranks), 0, &
        mpi_comm_world, mpi_status_ignore, error)
      if (error /= mpi_success) call request%fail("mpi_sendrecv")
    end subroutine

  end subroutine

end module

program ranks_driver
  use halos
  use transport_aot_steps, only: advance
  implicit none

  type(advance) :: model
  real(real64), pointer :: q(:, :, :)
  real(real64), allocatable :: own(:, :, :), parts(:, :, :, :)
  character(32) :: file
  integer :: step, error

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, ranks, error)

  write (file, "(a, i0, a)") "rank_", rank, ".state"
  call model%load(file)
  call model%on("exchange", exchange)
  do step = 1, 20
    call model%run()
  end do

  call model%get("q", q)
  own = q(halo + 1:size(q, 1) - halo, halo + 1:size(q, 2) - halo, :)
  allocate (parts(size(own, 1), size(own, 2), size(own, 3), ranks))
  call mpi_gather(own, size(own), mpi_double_precision, parts, size(own), mpi_double_precision, &
    0, mpi_comm_world, error)
  if (rank == 0) print "(es26.17e3)", (parts(:, :, step, :), step=1, size(own, 3))
  call model%free()
  call mpi_finalize(error)
end program
