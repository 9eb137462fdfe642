cdef extern from "_lattice.h" nogil:
    ctypedef struct Lattice "bhd_lattice":
        double old_total, new_total

    void open_lattice "bhd_open_lattice"(Lattice* lattice) noexcept
    void fill_offsets "bhd_fill_offsets"(
        const double* sums, const double* units, Py_ssize_t n, double* offsets
    ) noexcept
    void weigh_lattice "bhd_weigh_lattice"(
        Lattice* out,
        double offset,
        double unit,
        double growth,
        const double* logits,
        const double* successes,
        const double* copies,
        Py_ssize_t n,
    ) noexcept
    double draw_from_lattice "bhd_draw_from_lattice"(
        const Lattice* lattice, double variate
    ) noexcept
