// What clang 23 spells in a way of its own, with -g and -ffast-math, and what it no longer takes from older ones.
asm("nop\nnop");

typedef float Lanes __attribute__((vector_size(16)));
float singles[] = {0.1f, 1e-40f, 3.14159274f};
long double extended[] = {0.1L, 1.0L, 1.0L / 3};

struct Owner { ~Owner(); long id; };
void take(Owner);

[[gnu::flatten]] Lanes scale(Lanes lanes, int whole, unsigned natural) {
  return lanes * 0.1f + float(whole) + float(natural);
}

int local_entities() {
  static int count;
  enum Colour { red } colour = red;
  struct Pair { int first; } pair{};
  using ::take;
  take(Owner{});
  return count++ + colour + pair.first;
}
