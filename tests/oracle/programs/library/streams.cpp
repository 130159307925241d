#include <bitset>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <limits>
#include <sstream>
using namespace std;

template <class T> void formats(T value) {
  for (auto style : {ios::dec, ios::hex | ios::fixed, ios::oct | ios::scientific})
    for (auto more : {ios::left, ios::internal | ios::showbase | ios::showpos, ios::uppercase | ios::showpoint | ios::boolalpha}) {
      cout.flags(style | more);
      cout << setw(14) << setfill('_') << value << ' ';
    }
  cout.flags(ios::dec);
  cout << endl;
}

template <class T> void extract(const char *text, ios::fmtflags flags = ios::dec) {
  istringstream in(text);
  in.flags(flags | ios::skipws);
  T value(7);
  in >> value;
  cout << text << " gives " << value << " state " << in.rdstate();
  in.clear();
  cout << " at " << in.tellg() << '\n';
}

struct Chunks : streambuf {
  char room[4];
  Chunks() { setp(room, room + 4); }
  int sync() override { cout << '[' << string(pbase(), pptr()) << ']'; setp(room, room + 4); return 0; }
  int overflow(int c) override { if (c == '!') throw 1; sync(); return sputc(c); }
};
struct Pieces : streambuf {
  streamsize xsputn(const char *s, streamsize n) override { cout << '<' << string(s, n) << '>'; return n; }
  int overflow(int c) override { cout << char(c); return c; }
};
struct Report : stringstream { Report() : stringstream("7 8") {} int extra = 3; };

int main() {
  formats(short(-5)); formats(0); formats(4000000000u); formats(-77LL); formats(true); formats("text"); formats('c');
  formats(0.0); formats(-1234567.891); formats(0.00001f); formats(1 / 3.0L); formats(-HUGE_VAL); formats((void *)0); formats(100000.0);
  cout << setprecision(0) << 2.5 << fixed << ' ' << 2.5 << ' ' << setprecision(21) << 0.1L << hexfloat << ' ' << 0.1 << defaultfloat << setprecision(6)
       << setbase(16) << ' ' << 255 << resetiosflags(ios::hex) << setiosflags(ios::dec) << nullptr << bitset<5>(9) << quoted("a\"b") << '\n';
  for (auto text : {" 12x", "-", "", "99999999999", "-3", "0x1F", "017"}) { extract<int>(text); extract<unsigned short>(text); extract<long>(text, {}); }
  for (auto text : {"1.5e3,", ".", "1e", "-.5.", "1e999", "x"}) { extract<double>(text); extract<long double>(text); }
  extract<bool>("2"); extract<bool>("false!", ios::boolalpha); extract<bool>("tru", ios::boolalpha); extract<char>("  z"); extract<int>("ff", ios::hex);

  stringstream both;
  for (int i = 0; i < 200; ++i) both << i << (i % 50 == 49 ? '\n' : ' ');
  string word, line;
  both >> setw(1) >> word >> ws;
  getline(both, line, '7');
  char bytes[8];
  both.ignore(1000, '\n').getline(bytes, sizeof bytes);
  cout << word << '|' << line << '|' << bytes << both.gcount() << both.fail() << both.tellp() << '\n';
  both.clear();
  both.seekg(-4, ios::end).read(bytes, 7);
  cout << both.gcount() << both.eof();
  both.clear();
  cout << both.unget().peek() << both.putback('x').get() << both.get() << both.get() << both.rdstate() << both.str().size() << '\n';

  ostringstream over("abcdef"), after("abcdef", ios::ate);
  over << 12; after << 12; after.seekp(1) << 'X';
  auto moved = std::move(after);
  moved << "a text that is too long to be local";
  cout << over.str() << ' ' << over.view() << ' ' << std::move(moved).str() << moved.str().size();
  moved = ostringstream("other");
  cout << moved.str();
  over.str(""); over << flush << 5 << ends;
  cout << over.str().size() << '\n';

  stringstream one("abcdefghij kl,m"), two("2");
  one.swap(two);
  two >> bytes;
  cout << bytes << one.str();
  cout << two.get(bytes, 8, ',').gcount() << bytes << '\n';

  Chunks chunks;
  Pieces pieces;
  ostream custom(&chunks);
  custom << "hello " << 3.25 << endl << "1234!" << "lost";
  cout << custom.bad();
  custom.rdbuf(&pieces);
  custom << setw(4) << "ab" << setw(4) << 12 << endl;
  Report report;
  int a, b;
  report.exceptions(ios::failbit);
  try { report >> a >> b >> a; } catch (const ios::failure &error) { cout << a + b << error.what() << error.code() << '\n'; }
  ostream *owned = new stringstream("x");
  cout << !!dynamic_cast<istream *>(owned) << !!dynamic_cast<ostringstream *>(owned) << isalpha('q', locale()) << '\n';
  delete owned;
}
