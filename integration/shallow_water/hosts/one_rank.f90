! One process holds the whole plane.
module ranks
  use, intrinsic :: iso_fortran_env, only: real64
  use shallow_water_dynamics, only: wrap_rows
  implicit none

contains

  subroutine start_ranks(rank, rank_count)
    integer, intent(out) :: rank, rank_count

    rank = 0
    rank_count = 1
  end subroutine

  subroutine exchange_rows(field)
    real(real64), intent(inout) :: field(:, :, :)

    call wrap_rows(field)
  end subroutine

  subroutine stop_ranks()
  end subroutine

end module
