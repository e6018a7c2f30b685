"""Numba kernels: arrays in, arrays out. They check nothing, draw nothing and touch no file.

Kernels that call each other share a file, because Numba's cache does not notice when a callee
in another file changes. They are plain loops over arrays that Python allocates, because each
NumPy function inside a kernel takes longer to compile than the loops around it.
"""
