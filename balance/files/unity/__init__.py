"""Unity's assets and prefabs as trees, read as Unity reads them: by the types in the C#."""

from balance.files.unity.csharp import plain_name
from balance.files.unity.tree import AssetReference, Assets, UnityTree
from balance.files.unity.values import BUILT_IN

__all__ = ["BUILT_IN", "AssetReference", "Assets", "UnityTree", "plain_name"]
