"""The filters and readers, and how they take data from ParaView's pipeline."""
