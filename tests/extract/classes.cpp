// Comdats, virtual tables, aliases, exceptions and local statics, with debug information.
enum class Colour { red, green };

struct Shape {
  virtual ~Shape();
  virtual int area() const { return 0; }
};
Shape::~Shape() {}

template <int N> struct Square : Shape {
  int area() const override { return N * N; }
};

inline int &counter() {
  static int count = Square<2>().area();
  return count;
}

int measure(Colour colour) {
  try {
    if (colour == Colour::red) throw Square<3>();
  } catch (const Shape &shape) {
    return shape.area();
  }
  return ++counter();
}
