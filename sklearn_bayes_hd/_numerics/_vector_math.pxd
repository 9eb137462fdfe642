cdef extern from "_numerics/_vector_math.h" nogil:
    # A function with this return type is compiled once per instruction set.
    ctypedef void dispatched "BHD_DISPATCH void"

    # Arguments are clamped to [-708, 708].
    void exp_in_place "bhd_exp_in_place"(double* x, Py_ssize_t n) noexcept
    # Arguments must be positive, finite and normal.
    void log_in_place "bhd_log_in_place"(double* x, Py_ssize_t n) noexcept
