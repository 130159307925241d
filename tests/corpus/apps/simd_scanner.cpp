// Scans blocks of text and of samples with SSE and AVX, in generators.
#include "../../oracle/programs/task.h"
#include <bitset>
#include <cstdint>
#include <cstring>
#include <immintrin.h>
#include <iomanip>
#include <iostream>
#include <string_view>

Generator<std::string_view> fields(std::string_view text, char separator) {
  const __m128i wanted = _mm_set1_epi8(separator);
  size_t start = 0;
  for (size_t block = 0; block < text.size(); block += 16) {
    alignas(16) char bytes[16] = {};
    text.copy(bytes, 16, block);
    for (unsigned hits = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_load_si128((__m128i *)bytes), wanted)); hits; hits &= hits - 1) {
      size_t end = block + __builtin_ctz(hits);
      co_yield text.substr(start, end - start);
      start = end + 1;
    }
  }
  co_yield text.substr(start);
}

__attribute__((target("avx2"))) int checksum(const char *bytes) {
  __m256i sums = _mm256_sad_epu8(_mm256_loadu_si256((const __m256i *)bytes), _mm256_setzero_si256());
  sums = _mm256_slli_epi32(sums, 1);
  return _mm256_extract_epi32(sums, 0) + _mm256_extract_epi32(sums, 2) + _mm256_extract_epi32(sums, 4) + _mm256_extract_epi32(sums, 6);
}

Generator<float> envelope(int steps) {
  __m128 level = _mm_setr_ps(1, -2, 3, -4), peak = _mm_setzero_ps();
  for (int step = 0; step < steps; ++step) {
    level = _mm_add_ps(_mm_mul_ps(level, _mm_set1_ps(-1.25f)), _mm_sqrt_ps(peak));
    peak = _mm_max_ps(peak, _mm_min_ps(level, _mm_set1_ps(9)));
    __m128i whole = _mm_srai_epi16(_mm_packs_epi32(_mm_cvtps_epi32(level), _mm_cvttps_epi32(peak)), 1);
    co_yield _mm_cvtss_f32(_mm_shuffle_ps(peak, peak, 1)) + _mm_extract_epi16(whole, 6) + _mm_movemask_ps(_mm_cmplt_ps(level, peak));
    _mm_pause();
  }
}

int main() {
  const char *text = "alpha;beta;;a field that spans two blocks;omega";
  auto all = fields(text, ';');
  while (auto *field = all.next()) std::cout << std::bitset<6>(field->size()) << ' ' << std::setw(8) << *field << '\n';
  auto levels = envelope(5);
  while (auto *level = levels.next()) std::cout << std::fixed << std::setprecision(3) << *level << '\n';
  std::cout << checksum(text) << (__builtin_return_address(0) ? " called" : "") << '\n';
}
