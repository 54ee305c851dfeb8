using UdonSharp;
using UnityEngine;
using VRC.SDKBase;

public class Doorway : UdonSharpBehaviour
{
    public Transform exit;

    public override void Interact()
    {
        Networking.LocalPlayer.TeleportTo(exit.position, exit.rotation);
    }
}
