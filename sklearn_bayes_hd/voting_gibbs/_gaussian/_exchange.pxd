cimport cython
from libc.stdint cimport int32_t

from ._scales cimport ScaleMoves
from ._state cimport State
from ._tableau cimport Tableau


@cython.final
cdef class Exchange:
    cdef State state
    cdef ScaleMoves scale_moves
    cdef Tableau tableau
    cdef Py_ssize_t most_selected
    cdef double least_variance
    # Each lists the selected candidates, and then the forced columns.
    cdef int32_t[::1] old, new
    cdef double[::1] old_coef

    cdef int update(self) except -1 nogil
    cdef Py_ssize_t _draw_subset(self) noexcept nogil
    cdef double _log_weight(self, const int32_t* terms, Py_ssize_t k) except? 0 nogil
    cdef void _set_scales(self, double coef, double dense) noexcept nogil
