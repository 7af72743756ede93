namespace shapes {
struct Square {
  int side;
  int area() const;
};
int Square::area() const { return side * side; }
int total(const Square *all, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += all[i].area();
  return sum;
}
} // namespace shapes
