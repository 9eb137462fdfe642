cdef extern from "_numerics/_lanes.h" nogil:
    enum:
        LANES "BHD_LANES"


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    """Round a length up to a whole number of lanes."""
    return (n + LANES - 1) // LANES * LANES
