"""The same as `spallbench train`, e.g. `python train.py -m data=cwru model=mfcnn_gru,cnn1d`."""

from spallbench.cli.train import main

if __name__ == "__main__":
    main()
