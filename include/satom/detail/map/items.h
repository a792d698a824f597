/* What stands behind the map's per-thread macros: the caller's variables, checked against a view.
 */
#ifndef SATOM_DETAIL_MAP_ITEMS_H
#define SATOM_DETAIL_MAP_ITEMS_H

#include <satom/detail/map/probing.h>

/* A key or a value. Its size is a constant at the call, and so then is the slot's shape. */
typedef struct satom_map_item {
    satom_u64 bits;
    int bytes;
} satom_map_item;

SATOM_MAP_INLINE satom_map_item satom_map_item_at(const void *variable, int bytes) {
    satom_map_item item = {0, bytes};
    SATOM_MEMCPY(&item.bits, variable, bytes <= 8 ? (satom_u32)bytes : 0);
    return item;
}

SATOM_MAP_INLINE satom_map_item satom_map_no_item(void) {
    const satom_map_item none = {0, 0};
    return none;
}

#define SATOM_MAP_ITEM(pointer) satom_map_item_at(pointer, (int)sizeof *(pointer))

#ifdef __cplusplus
#define SATOM_MAP_TYPE_AT(pointer)                                                                 \
    ::satom::detail::described<                                                                    \
        typename ::satom::detail::cell_of<decltype(&*(pointer))>::value>::type
#else
#define SATOM_MAP_TYPE_AT(pointer) SATOM_C_TYPE(SATOM_VALUE_TYPE(*(pointer)))
#endif

SATOM_MAP_INLINE int satom_map_suits(satom_map_view view, int key_bytes, int value_bytes) {
    return view.layout_version == SATOM_MAP_LAYOUT_VERSION && key_bytes <= 8 && value_bytes <= 8 &&
           key_bytes == SATOM_BYTES(view.key_type) && value_bytes == SATOM_BYTES(view.value_type);
}

SATOM_MAP_INLINE satom_map_probe satom_map_probe_for(satom_map_view view, satom_map_shape shape,
                                                     satom_map_item key) {
    return satom_map_first_probe(view, shape,
                                 satom_map_canonical_of(key.bytes, view.key_type, key.bits));
}

/* A count would have every thread update one cell. The library counts when it is next asked. */
SATOM_MAP_INLINE void satom_map_touch(satom_map_view view) {
    if (!satom_load(view.touched, SATOM_RELAXED, SATOM_MAP_SCOPE))
        satom_store(view.touched, 1U, SATOM_RELAXED, SATOM_MAP_SCOPE);
}

/* An insert's outcome and, if the key exists, its slot. */
typedef struct satom_map_placing {
    satom_map_outcome outcome;
    satom_u32 bucket;
    satom_map_slot slot;
} satom_map_placing;

SATOM_MAP_INLINE satom_map_placing satom_map_place_item(satom_map_view view, satom_map_item key,
                                                        satom_map_item value) {
    satom_map_placing placing = {SATOM_MAP_MISMATCH, 0, {0, 0, 0, 0}};
    if (!satom_map_suits(view, key.bytes, value.bytes))
        return placing;
    const satom_map_shape shape = satom_map_shape_of(key.bytes, value.bytes);
    satom_map_probe probe = satom_map_probe_for(view, shape, key);
#ifdef SATOM_AMDGPU
    /* In lock-step, a lane that has left a loop stands still until the others leave it, and so
     * could not fill a slot that they wait for. The ballot keeps every lane in this one. */
    placing.outcome = SATOM_MAP_ABSENT;
    do
        if (placing.outcome == SATOM_MAP_ABSENT)
            placing.outcome = satom_map_place(view, shape, &probe, value.bits, &placing.slot);
    while (satom_map_is_wide(shape) &&
           __builtin_amdgcn_ballot_w64(placing.outcome == SATOM_MAP_ABSENT));
#else
    placing.outcome = satom_map_place(view, shape, &probe, value.bits, &placing.slot);
#endif
    placing.bucket = probe.bucket;
    if (placing.outcome == SATOM_MAP_INSERTED)
        satom_map_touch(view);
    return placing;
}

SATOM_MAP_INLINE satom_map_outcome satom_map_insert_new(satom_map_view view, satom_map_item key,
                                                        satom_map_item value) {
    return satom_map_place_item(view, key, value).outcome;
}

SATOM_MAP_INLINE satom_map_outcome satom_map_write_item(satom_map_view view, int op,
                                                        satom_map_item key, satom_map_item value,
                                                        int type) {
    const satom_map_placing placing = satom_map_place_item(view, key, value);
    const satom_map_shape shape = satom_map_shape_of(key.bytes, value.bytes);
    if (placing.outcome == SATOM_MAP_EXISTS)
        satom_map_change(shape, satom_map_cell(view, shape, placing.bucket, placing.slot.cell),
                         placing.slot, op, type, value.bits);
    return placing.outcome;
}

SATOM_MAP_INLINE int satom_map_can_apply(int op) {
    return op == SATOM_OP_ADD || op == SATOM_OP_MIN || op == SATOM_OP_MAX;
}

SATOM_MAP_INLINE satom_map_outcome satom_map_apply_typed(satom_map_view view, int op,
                                                         satom_map_item key, satom_map_item value,
                                                         int type) {
    if (!satom_map_can_apply(op) || type != view.value_type)
        return SATOM_MAP_MISMATCH;
    return satom_map_write_item(view, op, key, value, type);
}

SATOM_MAP_INLINE satom_map_outcome satom_map_insert_or_find(satom_map_view view, satom_map_item key,
                                                            void *value, int value_bytes) {
    const satom_map_placing placing =
        satom_map_place_item(view, key, satom_map_item_at(value, value_bytes));
    if (placing.outcome == SATOM_MAP_EXISTS) {
        const satom_u64 bits =
            satom_map_value_in(satom_map_shape_of(key.bytes, value_bytes), placing.slot);
        SATOM_MEMCPY(value, &bits, (satom_u32)value_bytes);
    }
    return placing.outcome;
}

SATOM_MAP_INLINE satom_map_outcome satom_map_find_value(satom_map_view view, satom_map_item key,
                                                        void *value, int value_bytes) {
    if (!satom_map_suits(view, key.bytes, value_bytes))
        return SATOM_MAP_MISMATCH;
    const satom_map_shape shape = satom_map_shape_of(key.bytes, value_bytes);
    satom_map_probe probe = satom_map_probe_for(view, shape, key);
    satom_map_slot slot;
    if (satom_map_seek(view, shape, &probe, &slot) != SATOM_MAP_EXISTS)
        return SATOM_MAP_ABSENT;
    satom_u64 bits = satom_map_value_in(shape, slot);
    if (satom_map_is_wide(shape) && !SATOM_MAP_PAIRS_ARE_WHOLE) {
        /* Between the loads of key and value, the slot may have passed to another key. */
#ifdef SATOM_AMDGPU
        /* With no 16-byte load, it reads the key again, and the acquire keeps that last. */
        const satom_u64 *cell = satom_map_cell(view, shape, probe.bucket, slot.cell);
        satom_u128 whole;
        whole.hi = satom_load(&cell[1], SATOM_ACQUIRE, SATOM_MAP_SCOPE);
        whole.lo = satom_load(&cell[0], SATOM_RELAXED, SATOM_MAP_SCOPE);
#else
        const satom_u128 whole =
            satom_load((const satom_u128 *)satom_map_cell(view, shape, probe.bucket, slot.cell),
                       SATOM_RELAXED, SATOM_MAP_SCOPE);
#endif
        if (whole.lo != probe.key)
            return SATOM_MAP_ABSENT;
        bits = whole.hi;
    }
    SATOM_MEMCPY(value, &bits, (satom_u32)value_bytes);
    return SATOM_MAP_EXISTS;
}

/* With no value in the call, only the view knows the shape. */
SATOM_MAP_INLINE satom_map_outcome satom_map_visit_key(satom_map_view view, satom_map_item key,
                                                       int erases) {
    if (!satom_map_suits(view, key.bytes, SATOM_BYTES(view.value_type)))
        return SATOM_MAP_MISMATCH;
    const satom_map_shape shape = satom_map_shape_of(key.bytes, SATOM_BYTES(view.value_type));
    const satom_map_probe probe = satom_map_probe_for(view, shape, key);
    satom_u64 value;
    if (erases ? !satom_map_remove(view, shape, probe) : !satom_map_get(view, shape, probe, &value))
        return SATOM_MAP_ABSENT;
    if (erases)
        satom_map_touch(view);
    return SATOM_MAP_EXISTS;
}

#endif
