;;;; Loads the system from this checkout, for the scripts beside this file.

(require :asdf)

(unless (find-package '#:satom)
  (asdf:load-asd (uiop:subpathname *load-truename* "../../bindings/lisp/satom.asd"))
  (let ((*standard-output* *error-output*))
    (asdf:load-system "satom")))
