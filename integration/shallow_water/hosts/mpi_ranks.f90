! The ranks form a ring from south to north, and trade two rows with each neighbour.
module ranks
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  implicit none
  private
  public :: start_ranks, exchange_rows, stop_ranks

  integer :: south, north

contains

  subroutine start_ranks(rank, rank_count)
    integer, intent(out) :: rank, rank_count

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, rank_count)
    south = modulo(rank - 1, rank_count)
    north = modulo(rank + 1, rank_count)
  end subroutine

  subroutine exchange_rows(field)
    real(real64), intent(inout) :: field(:, :, :)
    integer :: last

    last = size(field, 2)
    call pass_on(field(:, last - 3:last - 2, :), north, field(:, 1:2, :), south)
    call pass_on(field(:, 3:4, :), south, field(:, last - 1:last, :), north)
  end subroutine

  subroutine pass_on(edge, to, halo, from)
    real(real64), intent(in), contiguous :: edge(:, :, :)
    real(real64), intent(out), contiguous :: halo(:, :, :)
    integer, intent(in) :: to, from

    call MPI_Sendrecv(edge, size(edge), MPI_REAL8, to, 0, halo, size(halo), MPI_REAL8, from, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine

  subroutine stop_ranks()
    call MPI_Finalize()
  end subroutine

end module
