cmake_minimum_required(VERSION 3.20)
project(frames C)
add_executable(frames main.c mask.c sum.c)
