"""The LightningDataModule: windows, batches, noise and augmentation."""
