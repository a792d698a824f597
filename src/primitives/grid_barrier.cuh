/* A barrier for all the threads of a cooperative launch, which also takes their votes. */
#pragma once

#include "grid_barrier.h"
#include "kernel.cuh"

struct votes {
    bool first, second;
};

class grid_barrier {
  public:
    __device__ explicit grid_barrier(barrier_state *state)
        : state(state),
          turn(threadIdx.x == 0 ? satom_load(&state->turn, SATOM_RELAXED, IN_GRID) : 0) {}

    /* Gives whether any thread gave each of the two. */
    __device__ __forceinline__ votes wait(bool first = false, bool second = false) {
        first = __syncthreads_or(first);
        second = __syncthreads_or(second);
        const satom_u64 total =
            threadIdx.x == 0 ? meet_blocks(1 + first * first_vote + second * second_vote) : 0;
        return {__syncthreads_or(total % second_vote >= first_vote) != 0,
                __syncthreads_or(total >= second_vote) != 0};
    }

  private:
    /* A word counts the blocks that have arrived, and above that their votes. */
    static constexpr satom_u64 first_vote = 1 << 20, second_vote = first_vote * first_vote;

    __device__ __forceinline__ satom_u64 meet_blocks(satom_u64 mine) {
        satom_u64 *const word = &state->words[turn], total;
        /* Each block's acquire pairs with the release of every other. */
        satom_store_add(word, mine, SATOM_RELEASE, IN_GRID);
        do
            total = satom_load(word, SATOM_ACQUIRE, IN_GRID);
        while (total % first_vote != gridDim.x);
        turn = (turn + 1) % BARRIER_WORDS;
        if (blockIdx.x == 0) {
            satom_store(&state->words[(turn + 1) % BARRIER_WORDS], 0ULL, SATOM_RELAXED, IN_GRID);
            satom_store(&state->turn, turn, SATOM_RELAXED, IN_GRID);
        }
        return total;
    }

    barrier_state *const state;
    uint32_t turn;
};
