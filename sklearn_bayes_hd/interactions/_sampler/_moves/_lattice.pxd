from libc.stdint cimport int32_t


cdef extern from "_lattice.h" nogil:
    enum:
        BATCH "BHD_BATCH"

    ctypedef struct Cells "bhd_cells":
        pass

    ctypedef struct Batch "bhd_batch":
        const double* units
        const double* olds
        const double* news
        const int32_t* slots
        Py_ssize_t depth

    void fill_cells "bhd_fill_cells"(Cells* cells) noexcept
    double redraw_batch "bhd_redraw_batch"(
        const Cells* cells,
        const Batch* batch,
        const float* variates,
        const float* signs,
        double* sums,
        double* logits,
    ) noexcept
