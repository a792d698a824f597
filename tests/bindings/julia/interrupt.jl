# Ctrl-C during a bulk call that would take minutes.

using Satom: histogram!
using Test

@testset "Ctrl-C stops a bulk call" begin
    bytes, readable, private_and_anonymous = 1 << 38, 0x1, 0x22
    zero_pages = @ccall mmap(C_NULL::Ptr{Cvoid}, bytes::Csize_t, readable::Cint, private_and_anonymous::Cint, (-1)::Cint, 0::Int)::Ptr{UInt8}
    counts = histogram!([0], UInt8[], 1, (0, 1))
    Base.exit_on_sigint(false)
    outcome = try
        run(`sh -c "sleep 1; kill -INT $(getpid())"`; wait = false)
        histogram!(counts, unsafe_wrap(Array, zero_pages, bytes), 1, (0, 1))
    catch exception
        exception
    end
    @test outcome isa InterruptException
    @test only(counts) < bytes
    @test histogram!([0], zeros(UInt8, 10^6), 1, (0, 1)) == [10^6]
end
