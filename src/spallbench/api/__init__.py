"""What `import spallbench` offers."""
