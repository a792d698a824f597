;;;; Random long kernels, beside the same forms in plain Lisp.

(in-package #:satom-tests)

(defconstant +threads+ 8)

;;; The words that the two languages spell differently

(defmacro defword (name lambda-list kernel-form lisp-form)
  `(progn (defkernelmacro ,name ,lambda-list ,kernel-form)
          (defmacro ,name ,lambda-list ,lisp-form)))

(defword address (place)
  `(pointer ,place)
  `(lambda (&optional (new nil given)) (if given (setf ,place new) ,place)))
(defword peek (pointer) `(aref ,pointer 0) `(funcall ,pointer))
(defword poke (pointer value) `(set (aref ,pointer 0) ,value) `(funcall ,pointer ,value))
(defword add-to (pointer value)
  `(atomic-add ,pointer ,value)
  `(let ((value ,value) (old (funcall ,pointer))) (funcall ,pointer (+ old value)) old))
(defword leave (&rest value) `(return ,@value) `(return-from function ,@value))
(defword from-neighbour (value)
  `(progn (set (aref ring me) ,value)
          (syncthreads)
          (let ((theirs (aref ring (mod (1+ me) +threads+))))
            (syncthreads)
            theirs))
  `(funcall ring ,value))

;;; Programs

(defvar *variables*)
(defvar *pointers*)
(defvar *callees*)
(defvar *result* nil "Whether the function being written has one.")

(defun pick (list) (nth (random (length list)) list))

(defmacro one-of (&body forms)
  `(ecase (random ,(length forms)) ,@(loop for form in forms for k from 0 collect (list k form))))

(defun random-place ()
  (one-of (pick *variables*) (pick *variables*) `(aref cells (+ (* 16 me) ,(random 16)))))

(defun random-value (&optional (depth 2))
  (flet ((operand () (random-value (1- depth))))
    (if (zerop depth)
        (one-of (random-place) (random-place) `(peek ,(pick *pointers*)) 'me (random 100))
        (one-of (operand)
                `(logand (,(pick '(+ - * logxor)) ,(operand) ,(operand)) 1023)
                `(mod ,(operand) (1+ (logand ,(operand) 15)))
                `(if ,(random-test) ,(operand) ,(operand))
                `(setf ,(random-place) ,(operand))))))

(defun random-test ()
  (one-of `(evenp ,(random-value 0))
          `(,(pick '(and or)) (< ,(random-value 0) ,(random-value 0)) (oddp ,(random-value 0)))))

(defun random-statement (size together)
  "TOGETHER says that all the threads still running get here, so that a barrier may."
  (let ((name (gensym)))
    (flet ((body (together &optional (size size)) (random-body size together)))
      (if (> size 1)
          (one-of `(let ((,name ,(random-value)))
                     ,@(let ((*variables* (cons name *variables*))) (body together)))
                  `(let ((,name (address ,(random-place))))
                     ,@(let ((*pointers* (cons name *pointers*))) (body together)))
                  `(dotimes (,name 2) ,@(body together))
                  `(do ((,name (logand ,(random-value) 3) (1- ,name))) ((zerop ,name))
                     ,@(body nil))
                  `(cond ,@(loop repeat 3
                                 collect `(,(random-test) ,@(body nil (ceiling size 3))))))
          (one-of `(setf ,(random-place) ,(random-value))
                  `(poke ,(pick *pointers*) ,(random-value))
                  `(setf ,(random-place) (logand (add-to ,(pick *pointers*) 1) 1023))
                  `(when (= (mod ,(random-value 1) 61) 60)
                     (leave ,@(and *result* (list (random-value 0)))))
                  `(setf ,(random-place)
                         ,(cond (together `(from-neighbour ,(random-value)))
                                ((and *callees* (zerop (random 3)))
                                 `(,(pick *callees*) cells me ,(pick *pointers*)))
                                (t (random-value)))))))))

(defun random-body (size together)
  (loop while (plusp size)
        collect (let ((part (one-of 1 (1+ (random (ceiling size 2))))))
                  (decf size part)
                  (random-statement part together))))

(defun define-random-callee (name)
  (let* ((*variables* '(a)) (*pointers* '(p)) (*callees* '()) (*result* t)
         (body `(let ((a 1)) ,@(random-body 4 nil) a)))
    (eval `(defkernel ,name (int ((cells int*) (me int) (p int*))) ,body))
    (eval `(defun ,name (cells me p) (block function ,body)))))

(defun random-kernel-body (size barriers)
  (let ((*variables* '(a b c)) (*pointers* '(p)) (*callees* '(callee)))
    `(let* ((a me) (b 2) (c 3) (p (address c)))
       ,@(random-body size barriers)
       (setf (aref cells (* 16 me)) (+ a (* 3 b) (* 5 c))))))

;;; The model

(defun run-in-lisp (body start)
  "Each round runs the threads from the start, and up to the first exchange that has no answer yet."
  (let ((thread (eval `(lambda (cells me ring) (block function ,body))))
        (ring (make-array +threads+ :initial-element 0))
        (rounds '()))
    (loop (let ((cells (copy-seq start)) (waiting nil))
            (dotimes (me +threads+)
              (let ((answers rounds))
                (block thread
                  (funcall thread cells me
                           (lambda (value)
                             (unless answers
                               (setf (aref ring me) value waiting t)
                               (return-from thread))
                             (aref (pop answers) (mod (1+ me) +threads+)))))))
            (unless waiting (return cells))
            (alexandria:appendf rounds (list (copy-seq ring)))))))

(defun check-seed (seed &optional (size 80))
  (let* ((*random-state* (sb-ext:seed-random-state seed))
         (sb-ext:*evaluator-mode* :interpret)
         (start (map-into (make-array (* 16 +threads+)) (lambda () (random 1024))))
         (body (random-kernel-body size (oddp seed)))
         (name (gensym "RANDOM")))
    (handler-bind ((style-warning #'muffle-warning))
      (define-random-callee 'callee))
    (eval `(defkernel ,name (void ((cells int*)))
             (with-shared-memory ((ring int +threads+))
               (let ((me thread-idx-x))
                 (set (aref ring me) 0)
                 ,body))))
    (is (integerp (search "_part(" (kernel-source name))))
    (with-blocks ((cells 'int start))
      (funcall name cells :block-dim +threads+)
      (note (same (read-memory-block cells) (run-in-lisp body start)) "the seed ~D differs" seed))
    (satom::retire-kernel name)))

(deftest cutting-changes-no-result
  (dotimes (seed 6)
    (check-seed seed)))
