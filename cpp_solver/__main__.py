from cpp_solver.cli import main

main(prog_name="cpp-solver")
