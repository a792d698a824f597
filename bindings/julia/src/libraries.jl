# Finds the C libraries. Each is loaded on first use, and atomics on the CPU need neither.

mutable struct Library
    const file::String
    Base.@atomic handle::Ptr{Cvoid}
end

const libsatom = Library("libsatom.so.0", C_NULL)
const libsatom_lower = Library("libsatom-lower.so.0", C_NULL)

# From bindings/julia/src in a checkout, and from PREFIX/share/julia/Satom/src.
const LIBRARY_FOLDERS = ("../../../build/release/lib", "../../../../lib", "../../../../lib64")

function library_path(file::String)
    setting = get(ENV, "SATOM_LIBRARY", "")
    if !isempty(setting)
        isdir(setting) && return joinpath(setting, file)
        return file == libsatom.file ? setting : joinpath(dirname(setting), file)
    end
    for folder in LIBRARY_FOLDERS
        path = normpath(dirname(pathof(Satom)), folder, file)
        isfile(path) && return path
    end
    return file
end

function open_library(file::String)
    try
        return dlopen(library_path(file))
    catch exception
        exception isa ErrorException || rethrow()
        remedy = "Run `make` in the checkout, or set SATOM_LIBRARY to the path of libsatom.so."
        throw(SatomError(:unavailable, "$(exception.msg)\n$remedy"))
    end
end

function symbol(library::Library, name::Symbol)
    if library.handle == C_NULL
        Base.@atomic library.handle = open_library(library.file)
    end
    return dlsym(library.handle, name)::Ptr{Cvoid}
end

"""
    SatomError(status, msg)

A failure that none of Julia's own exceptions describes. `status` is C's `satom_status` as a symbol,
such as `:unavailable`, `:device_error`, `:corrupt_data` or `:full`.
"""
struct SatomError <: Exception
    status::Symbol
    msg::String
end

Base.showerror(io::IO, e::SatomError) = print(io, "SatomError: ", e.msg)
