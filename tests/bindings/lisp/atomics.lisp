;;;; Runs every atomic operation on every type, against a serial model of docs/atomics.md.

(in-package #:satom-tests)

(defparameter *models*
  `((add :number ,#'+) (sub :number ,#'-) (mul :number ,#'*) (min :number ,#'min)
    (max :number ,#'max) (minimum :float ,#'min) (maximum :float ,#'max) (add-exact :float ,#'+)
    (and :integer ,#'logand) (or :integer ,#'logior) (xor :integer ,#'logxor)
    (nand :integer ,#'lognand)
    (inc :unsigned ,(lambda (old limit) (if (>= old limit) 0 (1+ old))))
    (dec :unsigned ,(lambda (old limit) (if (or (zerop old) (> old limit)) limit (1- old))))))

(defun of-kind-p (type kind)
  (member type (ecase kind
                 (:number (append *integer-types* *float-types*))
                 (:float *float-types*)
                 (:integer *integer-types*)
                 (:unsigned '(uint8 uint16 uint uint64)))))

(defun stored (type value)
  (ecase type
    (bool value)
    ((half float) (float value 1f0))
    (double (float value 1d0))
    (#.*integer-types* (wrap type value))))

(defun atomic-name (&rest words)
  (intern (format nil "ATOMIC~{-~A~}" words)))

(defun cases (type)
  "Each is (FORM OLD NEW): FORM works on CELL, which holds START, and gives OLD unless that is
:NONE."
  (destructuring-bind (start operand)
      (mapcar (lambda (value) (stored type value))
              (cond ((eq type 'bool) '(t nil)) ((of-kind-p type :float) '(-5.5 3)) (t '(-6 3))))
    (values
     `(((atomic-load cell) ,start ,start)
       ((atomic-store cell ,operand) :none ,operand)
       ((atomic-exchange cell ,operand) ,start ,operand)
       ((atomic-cas cell ,start ,operand) ,start ,operand)
       ((let ((seen (,type ,operand))) (atomic-compare-exchange cell seen ,operand) seen)
        ,start ,start)
       ((atomic-update (old cell) (if (= old ,start) ,operand old)) ,start ,operand)
       ,@(loop for (name kind model) in *models*
               for turn from (position type *types*)
               when (of-kind-p type kind)
                 append (let ((new (stored type (funcall model start operand))))
                          `(((,(atomic-name name) cell ,operand) ,start ,new)
                            ;; To save compile time, a third of the types try each STORE form.
                            ,@(and (zerop (mod turn 3))
                                   `(((,(atomic-name 'store name) cell ,operand) :none ,new)))))))
     start)))

(deftest every-operation-on-every-type
  (dolist (type *types*)
    (multiple-value-bind (cases start) (cases type)
      (with-blocks ((cells type (mapcar (constantly start) cases)))
        (run-rows `((cells ,(pointer-to type) ,cells))
                  (loop for (form old new) in cases
                        for index from 0
                        collect `(,type (let ((cell (pointer (aref cells ,index))))
                                          ,form ,@(and (eq old :none) '((aref cell 0))))
                                        ,(if (eq old :none) new old)))
                  :safety 0)
        (is (read-memory-block cells) (mapcar #'third cases))))))

(defkernel-symbol-macro *narrow* :block)

(deftest orders-scopes-and-memories
  (let ((scopes `(:thread :block :cluster :device ,@(and (string/= *device* "cpu") '(:system)))))
    (with-memory-block (cells 'int 1)
      (run-rows
       `((cells int* ,cells))
       `(,@(loop for order in '(:relaxed :acquire :release :acq-rel :seq-cst)
                 for scope in (append scopes scopes)
                 for old from 0
                 collect `(int (progn (atomic-fence :order ,order :scope ,scope)
                                      (atomic-add cells 1 :order ,order :scope ,scope))
                               ,old))
         (int (atomic-cas cells 0 9 :order :release :failure-order :acquire :scope *narrow*) 5)
         (bool (let ((seen 5)) (atomic-compare-exchange cells seen 6 :order :acq-rel)) t)
         (bool (let ((seen 5)) (atomic-compare-exchange cells seen 7 :order :release)) nil)
         (int (let ((new 0)) (atomic-update (old cells) (set new (* old old)) :order :release) new)
              36)
         (int8 (let ((own (int8 5))) (atomic-max (pointer own) 9) own) 9)
         (half (with-shared-memory ((halves half 3))
                 (set (aref halves 2) 1)
                 (atomic-max (pointer (aref halves 2)) 2.5 :scope :block)
                 (aref halves 2))
               2.5)
         (float (let ((own 1.0)) (atomic-min (pointer own) (sqrt (- own))) own) 1.0)
         (bool (let ((own 1.0)) (atomic-minimum (pointer own) (sqrt (- own))) (= own own)) nil)))))
  (is (untried-operators #'atomic-name-p) '()))

(deftest options-reach-the-source
  (let ((satom::*context* nil))
    (defkernel options (void ((x int*)))
      (atomic-add x 1)
      (atomic-store-or x 1 :order :release :scope :system)
      (atomic-cas x 1 2 :order :acq-rel :failure-order :relaxed :scope :block)))
  (dolist (text '("a, SATOM_SEQ_CST, SATOM_DEVICE | SATOM_GLOBAL)"
                  "a, SATOM_RELEASE, SATOM_SYSTEM | SATOM_GLOBAL)"
                  "b, SATOM_ACQ_REL, SATOM_RELAXED, SATOM_BLOCK | SATOM_GLOBAL)"))
    (note (search text (kernel-source 'options)) "~S is not in the source" text)))

(deftest under-contention
  (defkernel contend (void ((floats float*) (bytes uint8*) (hash uint64*) (tickets int*)))
    (atomic-add (pointer (aref floats 0)) 0.5)
    (atomic-store-add (pointer (aref bytes (mod thread-idx-x 4))) 1 :order :relaxed)
    (atomic-update (old hash) (+ (* old 31) 7))
    (incf (aref tickets (1+ (atomic-add tickets 1)))))
  (dolist (blocks '(1 33))
    (let ((threads (* 256 blocks)))
      (with-memory-blocks ((floats 'float 1) (bytes 'uint8 4) (hash 'uint64 1)
                           (tickets 'int (1+ threads)))
        (contend floats bytes hash tickets :grid-dim blocks :block-dim 256)
        (is (read-memory-block floats) (list (* 128.0 blocks)))
        (is (read-memory-block bytes) '(64 64 64 64))
        (is (read-memory-block hash)
            (list (loop repeat (1+ threads)
                        for state = 0 then (wrap 'uint64 (+ (* state 31) 7))
                        finally (return state))))
        (is (read-memory-block tickets) (cons threads (make-list threads :initial-element 1)))))))

(deftest illegal-types-are-refused
  (loop for (name kind) in *models*
        do (dolist (type *types*)
             (unless (of-kind-p type kind)
               (let ((error (signals kernel-error
                                     (eval `(defkernel wrong (void ((x ,(pointer-to type))))
                                              (,(atomic-name name) x (aref x 0))))
                                     "is not defined on")))
                 (is (mapcar #'second (kernel-error-accepted error))
                     (remove-if-not (lambda (type) (of-kind-p type kind))
                                    (append *integer-types* *float-types*))))))))
