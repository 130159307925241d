// The second suspend is reached only by a test, and the third by nothing.
#include "../task.h"

inline int mix(int n) { return n * n % 1009; }
inline Generator<int> steps(int key) {
  co_yield 1;
  if (mix(key) == 347) co_yield key;
  if (mix(key) < 0) co_yield 0;
}
inline int second(int key) { auto all = steps(key); all.next(); return *all.next(); }
