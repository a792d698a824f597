/* What the Bloom filter's files offer each other. */
#ifndef SATOM_BLOOM_FILTER_H
#define SATOM_BLOOM_FILTER_H

#include "batch.h"
#include "primitives/columns/columns.h"

/* Parquet's limit. */
enum { MAX_BLOCKS = INT32_MAX };

satom_status satom_bloom_run_cpu(satom_stream *stream, const bloom_batch *batch);
satom_status satom_bloom_run_gpu(satom_stream *stream, bloom_batch batch);
satom_status satom_bloom_merge_cpu(satom_stream *stream, bloom_merge params);
satom_status satom_bloom_merge_gpu(satom_stream *stream, bloom_merge params);

#endif
