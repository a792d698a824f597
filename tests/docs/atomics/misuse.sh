cat > wrong.c <<'END'
#include <satom/atomic.h>
void count(int *a) {
# sample: satom_fetch_add(a[0]
}
END
LC_ALL=C gcc -I"$CHECKOUT/include" -fsyntax-only wrong.c 2> errors || grep -m1 -o 'error: .*' errors
