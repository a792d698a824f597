;;;; The types that are structs in C: CUDA's vectors, and the state of a random number generator.

(in-package #:satom)

(defun add-record (&rest initargs)
  "Loading this file again keeps the types that blocks and kernels have."
  (let ((record (apply #'make-record initargs)))
    (unless (find-scalar (scalar-name record))
      (alexandria:appendf *records* (list record)))))

(defmacro define-vector (name component members &key alignment c-name word)
  "Defines and exports a Lisp structure, with the layout of CUDA's type NAME in memory. C-NAME and
WORD name a type of <satom/atomic.h> that has the same."
  (flet ((named (&rest parts) (intern (format nil "~{~A~}" (mapcar #'string parts)) '#:satom)))
    (let* ((number (if (eq component :float) 'single-float 'double-float))
           (readers (loop for member in members collect (named name '- member)))
           (make (named 'make- name))
           (equal (named name '-=))
           (with (named 'with- name))
           (class (named name '-in-memory))
           (struct `'(:struct ,name)))
      `(progn
         (export ',(list* make equal with (named name '-p) readers))
         (defstruct (,name (:constructor ,make ,members) (:copier nil))
           ,@(loop for member in members collect `(,member nil :type ,number)))
         (defun ,equal (a b)
           (and ,@(loop for reader in readers collect `(= (,reader a) (,reader b)))))
         (defmacro ,with (,members vector &body body)
           (bind-components (list ,@members) ',readers vector body))
         (cffi:defcstruct (,name :class ,class)
           ,@(loop for member in members collect (list member component)))
         (flet ((load-vector (memory index)
                  (cffi:with-foreign-slots (,members (cffi:mem-aptr memory ,struct index)
                                                     (:struct ,name))
                    (,make ,@members)))
                (store-vector (vector memory index)
                  (cffi:with-foreign-slots (,members (cffi:mem-aptr memory ,struct index)
                                                     (:struct ,name))
                    (setf ,@(loop for member in members
                                  for reader in readers
                                  append `(,member (,reader vector)))))))
           (defmethod cffi:translate-from-foreign (memory (type ,class))
             (load-vector memory 0))
           (defmethod cffi:translate-into-foreign-memory ((vector ,name) (type ,class) memory)
             (store-vector vector memory 0))
           (add-record :names '(,name) :kind :vector :lisp-type ',name :cffi-type ,struct
                       :bits (* 8 (cffi:foreign-type-size ,struct)) :alignment ,alignment
                       :component (find-scalar ,component) :members ',members
                       :c-name ,c-name :code (or (word-value :type ,word) 0)
                       :definition ,(and (not c-name) (struct-text component members alignment))
                       :reader #'load-vector :writer #'store-vector))))))

(eval-when (:compile-toplevel :load-toplevel :execute)
  (defun struct-text (component members alignment)
    (format nil "typedef struct __attribute__((aligned(~D))) {~%    ~(~A ~{~A~^, ~}~);~%} $NAME;"
            alignment component members))

  (defun bind-components (variables readers form body)
    (with-gensyms (vector)
      `(let* ((,vector ,form)
              ,@(mapcar (lambda (variable reader) `(,variable (,reader ,vector)))
                        variables readers))
         (declare (ignorable ,@variables))
         ,@body))))

(define-vector float3 :float (x y z) :alignment 4)
(define-vector float4 :float (x y z w) :alignment 16 :c-name "satom_f32x4" :word :f32x4)
(define-vector double3 :double (x y z) :alignment 8)
(define-vector double4 :double (x y z w) :alignment 16)

;;; The layout is that of cuRAND's curandStateXORWOW. Lisp sees only words, to save and restore.

(cffi:defcstruct curand-state-xorwow
  (words :uint64 :count 6))

(add-record :names '(curand-state-xorwow) :kind :state :bits (* 6 64) :alignment 8
            :lisp-type '(simple-array (unsigned-byte 64) (6))
            :cffi-type '(:struct curand-state-xorwow)
            :definition "typedef struct {
    uint32_t weyl, bits[5];
    int32_t has_float, has_double;
    float spare_float;
    double spare_double;
} $NAME;"
            :reader (lambda (memory index)
                      (let ((words (make-array 6 :element-type '(unsigned-byte 64))))
                        (dotimes (word 6 words)
                          (setf (aref words word)
                                (cffi:mem-aref memory :uint64 (+ (* 6 index) word))))))
            :writer (lambda (words memory index)
                      (dotimes (word 6)
                        (setf (cffi:mem-aref memory :uint64 (+ (* 6 index) word))
                              (aref words word)))))
