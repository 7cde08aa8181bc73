from cpp_solver.cli import launch

launch()
