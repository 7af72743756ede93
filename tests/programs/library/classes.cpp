// CC: clang++-22
// CFLAGS: -O2
// Allocation, exceptions, casts, strings, containers and streams.
#include <algorithm>
#include <functional>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

struct Noisy {
  std::string name;
  ~Noisy() { std::cout << "dropping " << name << '\n'; }
} global{"the global, whose name is long"};

struct Tagged { int tag = 5; virtual ~Tagged() = default; };
struct Shape { virtual ~Shape() = default; virtual int sides() const = 0; };
struct Square : Tagged, Shape { int sides() const override { return 4; } };
struct Refusal : Tagged, std::runtime_error { using std::runtime_error::runtime_error; };

static void refuse(int how) {
  Noisy local{"a local"};
  try {
    if (how == 0) throw Refusal("no " + std::to_string(how));
    if (how == 1) throw 1.5;
    if (how == 2) std::vector<int>(2).at(9);
    if (how == 3) throw std::bad_alloc();
    throw "text";
  } catch (int) {
    std::cout << "never\n";
  } catch (...) {
    throw;
  }
}

int main() {
  for (int how = 0; how < 5; how++) {
    try {
      refuse(how);
    } catch (const std::exception &error) {
      std::cout << error.what() << std::endl;
    } catch (double number) {
      std::cout << number << std::endl;
    } catch (const char *text) {
      std::cerr << text << std::endl;
    }
  }
  std::shared_ptr<Shape> shape = std::make_shared<Square>();
  std::function<int()> tag = [&] { return dynamic_cast<Tagged *>(shape.get())->tag; };
  std::cout << std::setw(4) << shape->sides() << std::left << std::setfill('.') << std::setw(3) << tag()
            << std::hex << 255 << std::dec << ' ' << std::fixed << std::setprecision(2) << 2.0 / 3 << '\n';

  std::map<int, std::string> names;
  for (int k = 0; k < 30; k++)
    names[k * 7 % 30] = std::string(k % 4, 'a' + k % 26);
  for (int k = 0; k < 30; k += 3)
    names.erase(k);
  std::string all;
  for (auto it = names.rbegin(); it != names.rend(); ++it)
    all += it->second + ",";
  all.insert(2, "<>").erase(5, 3).push_back('!');
  std::cout << all << all.find("<>") << all.substr(all.rfind(',')) << names.begin()->first << '\n';

  std::unordered_map<int, int> squares;
  for (int k = 0; k < 20; k++)
    squares[k] = k * k;
  std::list<int> queue{3, 1, 2};
  queue.pop_front();
  std::vector<int> sorted(queue.rbegin(), queue.rend());
  std::sort(sorted.begin(), sorted.end());
  std::cout << squares.at(13) << sorted[0] << sorted[1] << std::boolalpha << sorted.empty() << '\n';
}
