from cpp_solver.cli import launch

if __name__ == "__main__":
    launch()
