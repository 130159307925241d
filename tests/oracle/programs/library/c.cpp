#include <ctype.h>
#include <errno.h>
#include <immintrin.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

struct Small { double x; long y; };
struct Large { long parts[5]; };
void varied(const char *format, ...) {
  va_list list, copy;
  va_start(list, format);
  Small small = va_arg(list, Small);
  Large large = va_arg(list, Large);
  va_copy(copy, list);
  vprintf(format, list);
  int first = va_arg(copy, int);
  printf(" %g %ld %ld %d %Lg\n", small.x, small.y, large.parts[4], first, va_arg(copy, long double));
  va_end(copy);
  va_end(list);
}

void text() {
  varied("%d %Lf %s %*.*f", Small{1.5, 2}, Large{{1, 2, 3, 4, 5}}, -1, 2.25L, "s", 7, 2, 3.14159);
  printf("%#o %#x %#X %.0d %+.3d % d %05d %-5d| %08.3d %hhd %+u\n", 8, 0, 255, 0, 5, 5, -42, 7, 9, 200, 3u);
  printf("%#g %g %G %010f %+e %#.0f %.0e %a %012.3Le %.30Lg %g\n", 1.0, 1e-5, 1e20, INFINITY, 0.0, 3.0, 25.0, 3.0, -1e-4000L, 0.1L, 999999.5);
  for (const char *each : (const char *[]){" -0x1Az", "099", "1e400", "0x", "99999999999999999999", "+.5e-2x", "inf", "0x1.8p1", "1e-320"}) {
    char *end;
    errno = 0;
    long whole = strtol(each, &end, 0);
    printf("%ld %td %lu %d ", whole, end - each, strtoul(each, 0, 10), errno);
    errno = 0;
    double number = strtod(each, &end);
    printf("%.17g %td %d %.9g %.21Lg\n", number, end - each, errno, strtof(each, 0), strtold(each, 0));
  }
  int a, used; float b; char word[9], letter, list[] = ",x,,yz,", joined[12] = "ab";
  int count = sscanf("12, 3.5 abc=d", "%d,%f %8[^=]=%c%n %d", &a, &b, word, &letter, &used, &a);
  printf("%d %d %g %s %c %d\n", count, a, b, word, letter, used);
  for (char *each = strtok(list, ","); each; each = strtok(0, ",")) strncat(joined, each, 1);
  printf("%s %s %s %zu %zu %s %d\n", joined, strrchr(joined, 'b'), strstr(joined, "xy"), strspn(joined, "ba"), strcspn(joined, "y"), strpbrk(joined, "yx"), !strcasecmp(joined, "ABXY"));
  for (int c = -1; c < 130; c += 5) printf("%d%d%d%d ", !!isalpha(c), !!ispunct(c), !!isspace(c), toupper(c));
  int numbers[6];
  srand(42);
  for (int &each : numbers) each = rand();
  qsort(numbers, 6, sizeof(int), [](const void *x, const void *y) { return *(int *)x % 10 - *(int *)y % 10; });
  for (int each : numbers) printf("%d ", each);
}

template <class T> void arithmetic() {
  const T values[] = {0, -T(0), T(1) / 3, T(-2.5), T(1e30), T(0x1p-130), INFINITY};
  for (T x : values) {
    for (T y : values)
      for (T z : (T[]){x + y, x - y, x * y, x / y, fmod(x, y), fma(x, y, x), T(x < y)}) z == z ? printf("%.21Lg ", (long double)z) : printf("nan ");
    int power;
    printf("%.21Lg %Lg %Lg %Lg %.21Lg %a %Lg\n", (long double)sqrt(fabs(x)), (long double)round(x), (long double)floor(x), (long double)rint(x),
           (long double)exp(x), (double)x, (long double)ldexp(frexp(x, &power), 3));
  }
  printf("%ld %ld %.21Lg\n", (long)(T(1e18) / 7), lround(values[3]), (long double)T(~0ul - 1));
}

template <class V> void show(V vector) {
  for (size_t i = 0; i < sizeof vector; ++i) printf("%02x", ((unsigned char *)&vector)[i]);
  puts("");
}
__attribute__((target("avx2"))) void vectors() {
  __m128i a = _mm_setr_epi32(0x80017fff, -3, 70000, 0x01ff0280), b = _mm_setr_epi32(3, 0, -70000, 0x7f80ff05);
  __m128 x = _mm_setr_ps(1.5, -2.5, 3e10, -0.0), y = _mm_setr_ps(2, -7, 1, 0);
  for (__m128i each : (__m128i[]){_mm_packus_epi16(a, b), _mm_packs_epi32(a, b), _mm_sad_epu8(a, b), _mm_madd_epi16(a, b), _mm_maddubs_epi16(a, b),
       _mm_mulhi_epi16(a, b), _mm_mulhi_epu16(a, b), _mm_avg_epu8(a, b), _mm_shuffle_epi8(a, b), _mm_hadd_epi32(a, b), _mm_blendv_epi8(a, b, a),
       _mm_srai_epi16(a, 20), _mm_sll_epi32(a, b), _mm_srlv_epi32(a, b), _mm_cvtps_epi32(x), _mm_cvttpd_epi32(_mm_cvtps_pd(x))}) show(each);
  for (__m128 each : (__m128[]){_mm_max_ps(x, y), _mm_min_ss(x, y), _mm_cmple_ss(x, y), _mm_hsub_ps(x, y), _mm_floor_ps(x), _mm_blendv_ps(x, y, x)}) show(each);
  __m256i wide = _mm256_set_m128i(a, b), other = _mm256_set_m128i(b, a);
  __m256i results[] = {_mm256_packs_epi16(wide, other), _mm256_shuffle_epi8(wide, other), _mm256_permutevar8x32_epi32(wide, other)};
  for (__m256i &each : results) { show(_mm256_castsi256_si128(each)); show(_mm256_extracti128_si256(each, 1)); }
  printf("%x %x %d %d %d %x\n", _mm256_movemask_epi8(wide), _mm_movemask_ps(x), _mm_comilt_ss(x, y), _mm_cvtss_si32(x), _mm_testz_si128(a, b), _mm_crc32_u32(~0u, 77));
}

void descriptors() {
  int poller = epoll_create1(0), counter = eventfd(1, EFD_NONBLOCK), timer = timerfd_create(CLOCK_MONOTONIC, 0);
  epoll_event edge{EPOLLIN | EPOLLET, {.u32 = 1}}, level{EPOLLIN, {.u32 = 2}}, seen[2];
  itimerspec soon{{}, {0, 1000000}};
  auto wait = [&](int timeout) { printf("%d ", epoll_wait(poller, seen, 2, timeout) ? seen[0].data.u32 : 0); };
  epoll_ctl(poller, EPOLL_CTL_ADD, counter, &edge);
  epoll_ctl(poller, EPOLL_CTL_ADD, timer, &level);
  wait(0); wait(1);
  epoll_ctl(poller, EPOLL_CTL_MOD, counter, &edge);
  wait(0);
  timerfd_settime(timer, 0, &soon, 0);
  wait(-1); wait(0);
  long count = 4, used_up;
  write(counter, &count, 8);
  read(counter, &count, 8);
  printf("%ld %zd\n", count, read(counter, &used_up, 8));
}

void locks_of_one_thread() {
  timespec past{1, 0};
  pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_rdlock(&shared);
  printf("%d ", pthread_rwlock_trywrlock(&shared));
  pthread_rwlock_unlock(&shared);
  pthread_rwlock_wrlock(&shared);
  printf("%d ", pthread_rwlock_tryrdlock(&shared));
  pthread_spinlock_t spin;
  pthread_spin_init(&spin, 0);
  pthread_spin_lock(&spin);
  printf("%d ", pthread_spin_trylock(&spin));
  pthread_mutex_t mutexes[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
  for (auto &mutex : mutexes) {
    pthread_mutex_lock(&mutex);
    printf("%d ", pthread_mutex_trylock(&mutex));
    printf("%d\n", pthread_mutex_timedlock(&mutex, &past));
  }
}

int main() {
  locks_of_one_thread();
  char *rest;
  strtod("nan(12)z", &rest);
  puts(rest);
  text();
  arithmetic<float>();
  arithmetic<double>();
  arithmetic<long double>();
  vectors();
  descriptors();
  char *pages = (char *)mmap(0, 5000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  putc_unlocked('0' + pages[8191] + (long)pages % getpagesize(), stdout);
  munmap(pages, 5000);
}
