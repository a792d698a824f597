;;;; Marsaglia's XORWOW generator, seeded and scaled as cuRAND does it, so that a seed gives the
;;;; same numbers. It needs none of cuRAND's files, and runs on any device.
;;;;
;;;; A step is a linear map T on 160 bits, and adds a constant to a counter. To skip n steps, reduce
;;;; x^n modulo T's characteristic polynomial, and evaluate the result at T.
;;;; That takes two constants in place of cuRAND's tables of matrices.

(in-package #:satom)

(defparameter *xorwow-step* "SATOM_FUNCTION void lisp_xorshift(uint32_t *v) {
    const uint32_t t = v[0] ^ (v[0] >> 2);
    v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
    v[4] ^= (v[4] << 4) ^ t ^ (t << 1);
}

SATOM_FUNCTION uint32_t $NAME($STATE *state) {
    lisp_xorshift(state->bits);
    state->weyl += 362437U;
    return state->bits[4] + state->weyl;
}")

(defparameter *xorwow-init* "/* Polynomials over GF(2) have the constant term in the lowest bit. */
SATOM_FUNCTION uint32_t lisp_shift_out(uint32_t *p) {
    const uint32_t top = p[4] >> 31;
    for (int i = 4; i > 0; --i)
        p[i] = (p[i] << 1) | (p[i - 1] >> 31);
    p[0] <<= 1;
    return 0U - top;
}

/* Sets v to p(T) v if it is a state, and otherwise to the product p v. */
SATOM_FUNCTION void lisp_horner(const uint32_t *p, uint32_t *v, int is_state) {
    const uint32_t x_to_160[5] = {0x00060001U, 0x08610030U, 0x00062121U, 0x0f3c0035U, 0x00000f0eU};
    uint32_t rest[5] = {p[0], p[1], p[2], p[3], p[4]}, sum[5] = {0, 0, 0, 0, 0};
    for (int degree = 0; degree < 160; ++degree) {
        const uint32_t coefficient = lisp_shift_out(rest);
        uint32_t overflow = 0;
        if (is_state)
            lisp_xorshift(sum);
        else
            overflow = lisp_shift_out(sum);
        for (int i = 0; i < 5; ++i)
            sum[i] ^= (overflow & x_to_160[i]) ^ (coefficient & v[i]);
    }
    for (int i = 0; i < 5; ++i)
        v[i] = sum[i];
}

SATOM_FUNCTION void lisp_skip(uint32_t *bits, uint32_t *stride, uint64_t count) {
    for (; count; count >>= 1) {
        if (count & 1)
            lisp_horner(stride, bits, 1);
        lisp_horner(stride, stride, 0);
    }
}

LISP_BULKY void $NAME($STATE *state, uint64_t seed, uint64_t sequence, uint64_t offset) {
    const uint32_t low = ((uint32_t)seed ^ 0xaad26b49U) * 1099087573U;
    const uint32_t high = ((uint32_t)(seed >> 32) ^ 0xf7dcefddU) * 2591861531U;
    $STATE fresh = {6615241U + low + high + 362437U * (uint32_t)offset,
                    {123456789U + low, 362436069U ^ low, 521288629U + high, 88675123U ^ high,
                     5783321U + low},
                    0, 0, 0, 0};
    uint32_t x[5] = {2, 0, 0, 0, 0};
    uint32_t x_to_2_to_67[5] = {0x26294934U, 0x77bbc248U, 0x1a87dad0U, 0x930052d4U, 0x947e6dd2U};
    lisp_skip(fresh.bits, x_to_2_to_67, sequence);
    lisp_skip(fresh.bits, x, offset);
    *state = fresh;
}")

(defparameter *xorwow-uniform* "LISP_BULKY $T $NAME($STATE *state) {
    uint64_t bits = lisp_xorwow_step(state);
    if (sizeof($T) == 4)
        return (uint32_t)bits * 0x1p-32f + 0x1p-33f;
    bits ^= (uint64_t)lisp_xorwow_step(state) << 21;
    return bits * 0x1p-53 + 0x1p-54;
}")

(defparameter *xorwow-normal* "/* Box and Muller's method makes two at a time. */
LISP_BULKY $T $NAME($STATE *state) {
    state->has_$T = !state->has_$T;
    if (!state->has_$T)
        return state->spare_$T;
    const $T radius = sqrt(-2 * log(lisp_xorwow_uniform_$T(state)));
    $T sine, cosine;
$DIRECTION
    state->spare_$T = cosine * radius;
    return sine * radius;
}")

(defparameter *float-direction* "    const float unit = 0x1p-32f * 6.2831855f;
    const float angle = lisp_xorwow_step(state) * unit + unit / 2;
#ifdef __CUDACC__
    __sincosf(angle, &sine, &cosine);
#else
    sine = sin(angle), cosine = cos(angle);
#endif")

(defparameter *double-direction*
  "    const double half_turns = 2 * lisp_xorwow_uniform_double(state);
    sine = sinpi(half_turns), cosine = cospi(half_turns);")

(defun xorwow-helper (name template &rest substitutions)
  (let ((state (list "$STATE" (c-type (scalar curand-state-xorwow)))))
    (apply #'helper "xorwow_step" *xorwow-step* state)
    (apply #'helper (c "xorwow_~A" name) template (append substitutions state))))

(defun uniform-helper (type)
  (xorwow-helper (c "uniform_~A" (c-type type)) *xorwow-uniform* "$T" (c-type type)))

(defun normal-helper (type)
  (uniform-helper type)
  (xorwow-helper (c "normal_~A" (c-type type)) *xorwow-normal* "$T" (c-type type)
                 "$DIRECTION" (if (eq type (scalar float)) *float-direction* *double-direction*)))

(defun call-generator (function result pointer &rest arguments)
  "FUNCTION works on a local copy, so that one definition serves a state in any memory."
  (let* ((element (scalar curand-state-xorwow))
         (type (term-type pointer))
         (address (cell-address
                   (convert pointer
                            (if (pointer-type-p type)
                                (pointer-to element (pointer-type-space type)
                                            (pointer-type-dimensions type))
                                (pointer-to element :global))
                            "the state")))
         (state (declare-variable element (c "*~A" address)))
         (call (c "~A(&~A~{, ~A~})" function state (mapcar #'term-code arguments))))
    (prog1 (cond (result (term result (declare-variable result call) :stable t))
                 (t (emit "~A;" call)
                    (no-value)))
      (emit "*~A = ~A;" address state))))

(define-operator curand-init-xorwow (seed sequence offset state)
  (let ((terms (translate-values (list seed sequence offset state))))
    (when-let (wrong (find-if-not #'integer-type-p terms :key #'term-type :end 3))
      (refuse "the seed, the sequence and the offset must be integers."
              :given terms :accepted '((integer integer integer curand-state-xorwow*))
              :fix (conversion-fix wrong (scalar int))))
    (apply #'call-generator (xorwow-helper "init" *xorwow-init*) nil (fourth terms)
           (butlast terms))))

(defun draw (helper type)
  (operator (state)
    (call-generator (funcall helper type) type (translate-value state))))

(add-operator 'curand-uniform-float-xorwow (draw #'uniform-helper (scalar float)))
(add-operator 'curand-uniform-double-xorwow (draw #'uniform-helper (scalar double)))
(add-operator 'curand-normal-float-xorwow (draw #'normal-helper (scalar float)))
(add-operator 'curand-normal-double-xorwow (draw #'normal-helper (scalar double)))
