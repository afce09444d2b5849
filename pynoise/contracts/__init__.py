"""What a plugin must do, and the objects that it is handed."""

from pynoise.contracts.protocols import Compensation, Decode, Preparable, Topology, Trainable

__all__ = ["Compensation", "Decode", "Preparable", "Topology", "Trainable"]
