"""One method a file, each assembled from the layers below."""
