// CC: clang++-22
// CFLAGS: -O2
// What needs the templates of libstdc++, or the less common parts of its runtime.
#include <iostream>
#include <sstream>
#include <iomanip>
#include <string>
#include <vector>
#include <list>
#include <algorithm>
#include <memory>
#include <bitset>
#include <stdexcept>
#include <typeinfo>
#include <complex>
using namespace std;
static void writing() {
  ostringstream o;
  o << "x=" << 4 << ' ' << setw(6) << setprecision(2) << fixed << 2.5;
  cout << o.str() << endl;
}

static void reading() {
  istringstream i("12 ab 3.5\nrest of it");
  int a;
  string s, l;
  double d;
  i >> a >> s >> d;
  getline(i, l);
  getline(i, l);
  cout << a << s << d << l << '\n';
  stringstream b;
  b << "a,b";
  while (getline(b, l, ','))
    cout << l << '\n';
}

static void lists() {
  list<int> l{3, 1, 2}, m{9, 8};
  l.sort();
  l.splice(l.begin(), m);
  l.reverse();
  l.swap(m);
  m.remove(2);
  for (int x : m)
    cout << x;
  cout << endl;
}

static void strings() {
  string s = "hello world";
  s.insert(0, "> ");
  s.replace(2, 1, "J");
  s += to_string(42) + to_string(1.5);
  s.erase(3, 1);
  s.shrink_to_fit();
  char b[4] = {};
  s.copy(b, 3);
  cout << s.substr(2) << s.compare(0, 2, "> ") << stoi("17") << stod("2.5") << b << (s < "z")
       << endl;
  string t = move(s);
  s = t + "x";
  reverse(s.begin(), s.end());
  cout << s << s.find("dl") << '\n';
}

struct B {
  virtual ~B() {}
  virtual int f() const { return 1; }
};
struct L : virtual B {
  int l = 2;
};
struct R : virtual B {
  int r = 3;
};
struct D : L, R {
  int f() const override { return l + r; }
};
static void virtual_bases() {
  unique_ptr<B> b = make_unique<D>();
  cout << b->f() << dynamic_cast<R *>(b.get())->r << (typeid(*b) == typeid(D)) << typeid(*b).name()
       << endl;
  try {
    throw D();
  } catch (B &e) {
    cout << e.f() << endl;
  }
}

static void stored_exceptions() {
  exception_ptr p;
  try {
    throw runtime_error("r");
  } catch (...) {
    p = current_exception();
  }
  try {
    rethrow_exception(p);
  } catch (const exception &e) {
    cout << e.what() << uncaught_exceptions() << endl;
  }
}

static void formats() {
  vector<bool> v(70);
  v[65] = true;
  v.push_back(true);
  vector<bool> w;
  w.push_back(false);
  w.push_back(true);
  bitset<12> b(37);
  cout << count(v.begin(), v.end(), true) << w[1] << b << b.count() << hex << showbase << 255 << dec
       << internal << setw(6) << -4 << (const void *)0 << endl;
}

struct E : runtime_error {
  int c;
  E(int c) : runtime_error("e" + to_string(c)), c(c) {}
};
struct G {
  ~G() { cout << "~G"; }
};
static void conversions_in_handlers() {
  try {
    try {
      G g;
      throw E(3);
    } catch (E e) {
      cout << e.c;
      throw;
    }
  } catch (exception &e) {
    cout << e.what();
  }
  try {
    throw "s";
  } catch (const char *s) {
    cout << s;
  }
  try {
    throw 3;
  } catch (long) {
  } catch (int i) {
    cout << i;
  }
  try {
    stoi("x");
  } catch (invalid_argument &e) {
    cout << e.what();
  }
  try {
    throw new D;
  } catch (L *l) {
    cout << l->l;
    delete l;
  }
  cout << endl;
}

static void other_templates() {
  wstring w = L"ab";
  w += L"cd";
  u32string u = U"xy";
  cout << w.size() << u.size() << complex<double>(1, 2) * complex<double>(0, 1) << endl;
}

int main() {
  writing();
  reading();
  lists();
  strings();
  virtual_bases();
  stored_exceptions();
  formats();
  conversions_in_handlers();
  other_templates();
}
