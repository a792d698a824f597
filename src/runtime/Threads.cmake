# How calls use and share the CPU's threads.

target_sources(satom PRIVATE interrupt.c pool.c threads.c turns.c)
