from twinclust.cli import main

main(prog_name="twinclust")
